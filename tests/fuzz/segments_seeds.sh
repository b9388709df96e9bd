#!/usr/bin/env bash
clip -frames:v 1 -s 2x2 exif.tif
printf 'MM\0*\0\0\0\10\0\2\1\22\0\3\0\0\0\1\0\6\0\0\207i\0\4\0\0\0\1\0\0\0\10\0\0\0\0' >nested.exif
printf 'http://ns.adobe.com/xap/1.0/\0<x tiff:Orientation="6"/>' >segment.xmp
printf 'XML:com.adobe.xmp\0\0\0\0\0<tiff:Orientation>6' >chunk.xmp
