#!/usr/bin/env bash
for name in tracks.mp4 tracks.mov; do
  clip -f lavfi -i anullsrc=d=0.1 -c:v mpeg4 -q:v 31 -c:a aac -timecode 01:00:00:00 "$name"
done
clip -f lavfi -i anullsrc=r=1000:d=0.4:n=100 -c:v mpeg4 -q:v 31 -c:a pcm_s16be uncompressed.mov
