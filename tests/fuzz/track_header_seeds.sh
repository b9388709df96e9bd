#!/usr/bin/env bash
clip -c:v libx264 -crf 51 plain.mp4
clip -c:v libx264 -crf 51 -map 0 -map 0 two.mkv
clip -c:v libx264 -crf 51 -live 1 unknown_sizes.mkv
clip -c:v rawvideo -pix_fmt uyvy422 -frames:v 1 clean_aperture.mov
