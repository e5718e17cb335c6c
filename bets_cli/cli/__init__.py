"""The command line: parse options, make one library call, print."""
