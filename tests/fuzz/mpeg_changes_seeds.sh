#!/usr/bin/env bash
for shape in 4:3 16:9; do clip -frames:v 1 -s 16x16 -aspect "$shape" "${shape%:*}.m2v"; done
cat 4.m2v 16.m2v >both.m2v
