"""The course as a static site, made from the masters and their stored outputs."""
