"""Denoises one film in ranges of frames, under GNU parallel or as a Slurm job array, and joins them.

The plan and the parts lie in a directory beside OUT. A shell is given only fixed words, numbers and hexadecimal
digits: a worker reads names and options from the plan, and starts avdenoise with no shell.
"""
