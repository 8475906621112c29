"""For configure: the folder under a prefix in which this Python seeks packages, from the prefix on.

If it has none there, this gives the usual one, and fails.
"""
import os
import site
import sys
import sysconfig

prefix = os.path.normpath(sys.argv[1])
own = [folder for folder in [*site.getsitepackages(), site.getusersitepackages()]
       if folder.startswith(os.path.join(prefix, "lib"))]
usual = sysconfig.get_path("platlib", "posix_prefix", {"base": prefix, "platbase": prefix})
print(os.path.relpath(own[0] if own else usual, prefix))
sys.exit(0 if own else 1)
