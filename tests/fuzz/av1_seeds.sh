#!/usr/bin/env bash
aom=(-c:v libaom-av1 -cpu-used 8 -crf 63)
clip "${aom[@]}" plain.obu
clip "${aom[@]}" -pix_fmt gray -error-resilience 1 resilient.obu
clip "${aom[@]}" -pix_fmt yuv444p12le -aom-params tune-content=screen screen.obu
clip "${aom[@]}" -s 256x128 -tiles 2x2 -aq-mode 1 tiles.obu
clip "${aom[@]}" -usage realtime -aom-params timing-info=constant live.obu
header_of "${aom[@]}" record.mp4
