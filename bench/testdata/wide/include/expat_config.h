// expat wants the header that its configure script writes. build.sh gives the settings as flags.
