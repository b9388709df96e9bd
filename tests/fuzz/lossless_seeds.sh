#!/usr/bin/env bash
x264=(-frames:v 1 -s 16x16 -c:v libx264 -qp 0)
x265=(-frames:v 1 -s 16x16 -c:v libx265 -x265-params log-level=none:lossless=1)
clip "${x264[@]}" start_codes.h264
clip "${x265[@]}" start_codes.hevc
header_of "${x264[@]}" avcc.mp4
header_of "${x265[@]}" hvcc.mp4
clip -frames:v 1 -s 16x16 -c:v jpeg2000 -pred 1 reversible.jp2
