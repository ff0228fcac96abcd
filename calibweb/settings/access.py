"""Signing in and the REST API."""

from .environment import DATA_DIR, env
from .jobs import REDIS_URL

ACCESS_APPS = [
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
ACCESS_MIDDLEWARE = [
    "allauth.account.middleware.AccountMiddleware",
    "calibweb.accounts.middleware.SignInMiddleware",
]

# All that `visible_to` gives an operator of a project's rows.
OPEN_TO_OPERATORS = {"routine.Run", "routine.Result", "routine.Sample", "lims.Layout"}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {
        "NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator",
        "OPTIONS": {"user_attributes": ["username", "full_name", "email"]},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "/accounts/login/"
PASSWORD_RESET_TIMEOUT = 2 * 3600
IDLE_MINUTES = env.int("CALIBWEB_IDLE_MINUTES", 30)

ACCOUNT_ADAPTER = "calibweb.accounts.adapter.AccountAdapter"
ACCOUNT_FORMS = {"login": "calibweb.accounts.forms.SignInForm"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
# A whole lab may share one address, so the tight limit is the one on each account.
ACCOUNT_RATE_LIMITS = {
    "login": "120/m/ip",
    "login_failed": "30/m/ip,5/5m/key",
    "signing_password": "5/5m/user",
}
# The limits are counted here, and the second factor's used codes are remembered.
ATTEMPTS_DIR = DATA_DIR / "attempts"
_local = {"BACKEND": "calibweb.accounts.cache.FolderCache", "LOCATION": ATTEMPTS_DIR}
_shared = {"BACKEND": "calibweb.accounts.cache.SharedCache", "LOCATION": REDIS_URL}
CACHES = {"default": _shared if REDIS_URL else _local, "local": _local}
REQUIRE_SECOND_FACTOR = env.bool("CALIBWEB_REQUIRE_SECOND_FACTOR", False)
MFA_TOTP_ISSUER = "CalibWeb"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True

SOCIALACCOUNT_ADAPTER = "calibweb.accounts.sso.Adapter"
SOCIALACCOUNT_PROVIDERS = {}
if env.str("CALIBWEB_OIDC_ISSUER", ""):
    _provider = {
        "provider_id": "sso",
        "name": env.str("CALIBWEB_OIDC_NAME", "single sign-on"),
        "client_id": env.str("CALIBWEB_OIDC_CLIENT_ID"),
        "secret": env.str("CALIBWEB_OIDC_CLIENT_SECRET"),
        "settings": {"server_url": env.str("CALIBWEB_OIDC_ISSUER").rstrip("/")},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"OAUTH_PKCE_ENABLED": True, "APPS": [_provider]}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "calibweb.projects.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "calibweb.rest.json_bodies.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["calibweb.rest.filters.FilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "calibweb.rest.pagination.Pagination",
    "DEFAULT_METADATA_CLASS": None,  # the schema describes the API, not OPTIONS
    "DEFAULT_SCHEMA_CLASS": "calibweb.rest.schema.AutoSchema",
    "EXCEPTION_HANDLER": "calibweb.rest.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "CalibWeb",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "COMPONENT_SPLIT_REQUEST": True,
    # Without the default hook, choices stay inline: many fields are called state or role.
    "POSTPROCESSING_HOOKS": [
        "calibweb.rest.errors.describe_in_schema",
        "calibweb.rest.schema.restate_nullable",
    ],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    # Deep links would put a link inside each button, where screen readers cannot reach it.
    "SWAGGER_UI_SETTINGS": {"deepLinking": False, "validatorUrl": None},
}
