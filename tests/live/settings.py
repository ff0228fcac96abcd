"""The shared demo's settings. The other installations that tests start keep the real hasher."""

from calibweb.settings import *

# The real one takes a third of a second for each sign-in and signature.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
