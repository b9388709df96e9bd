#!/usr/bin/env bash
for name in tracks.mp4 tracks.mov; do
  clip -f lavfi -i anullsrc=d=0.1 -c:v mpeg4 -q:v 31 -c:a aac -timecode 01:00:00:00 "$name"
done
