"""For tests that download from Hugging Face."""

# Where the model is cached, and how the hub is reached.
HUB_ENVIRONMENT = [
    "HF_ENDPOINT",
    "HF_HOME",
    "HF_HUB_DISABLE_XET",
    "HF_HUB_DOWNLOAD_TIMEOUT",
    "HF_HUB_ETAG_TIMEOUT",
    "HOME",
    "HTTPS_PROXY",
    "SSL_CERT_FILE",
    "https_proxy",
]
