#!/usr/bin/env bash
for format in monob gray ya16le pal8 rgba rgb48le yuv420p; do
  clip -frames:v 1 -s 10x4 -pix_fmt "$format" -compression_algo raw "$format.tif"
done
