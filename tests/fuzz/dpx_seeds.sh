#!/usr/bin/env bash
for format in gray rgb24 abgr gbrp10le gbrp12be rgba64be; do
  clip -frames:v 1 -s 10x4 -pix_fmt "$format" "$format.dpx"
done
# A scanner's gray, whose rows may run together.
clip -frames:v 1 -s 10x4 -pix_fmt gray16be scanner.dpx
printf '\12\0\1' | dd of=scanner.dpx bs=1 seek=803 conv=notrunc status=none
printf Scanity | dd of=scanner.dpx bs=1 seek=1556 conv=notrunc status=none
