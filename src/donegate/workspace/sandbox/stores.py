"""Where well-known programs keep logins. `Places` reads these names.

The tables matter for stores that others may read. One that is private to its owner is found without them.
"""

from donegate.languages.registry import all_of

_STORES = (
    # Keys and passwords
    *("~/.ssh", "~/.gnupg", "$GNUPGHOME", "~/.pki", "~/.password-store", "$PASSWORD_STORE_DIR", "DATA/gopass"),
    *("DATA/keyrings", "DATA/kwalletd", "CONFIG/op", "~/.op", "~/.1password"),
    *("CONFIG/1Password", "CONFIG/Bitwarden", "CONFIG/Bitwarden CLI", "CONFIG/keepassxc", "~/.vault-token"),
    *("CONFIG/sops", "$SOPS_AGE_KEY_FILE", "CONFIG/age", "~/.doppler", "~/.infisical", "DATA/mkcert/rootCA-key.pem"),
    *("~/.netrc", "~/_netrc", "$NETRC", "~/.authinfo", "~/.env", "~/.envrc", "~/.secrets"),
    *("~/.Xauthority", "$XAUTHORITY", "$KRB5CCNAME"),
    # Git and its hosts
    *("~/.git-credentials", "CONFIG/git/credentials", "~/.git-credential-cache", "CACHE/git/credential", "~/.gcm"),
    *("~/.gitcookies", "CONFIG/gh", "$GH_CONFIG_DIR", "CONFIG/hub", "CONFIG/glab-cli", "$GLAB_CONFIG_DIR"),
    *("CONFIG/tea", "~/.subversion/auth"),
    # Clouds
    *("~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_CONFIG_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE"),
    *("CONFIG/gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS", "~/.boto", "~/.gsutil", "~/.s3cfg"),
    *("~/.azure", "$AZURE_CONFIG_DIR", "~/.oci", "~/.aliyun", "CONFIG/doctl", "CONFIG/hcloud", "CONFIG/openstack"),
    *("~/.fly/config.yml", "CONFIG/netlify", "DATA/com.vercel.cli", "~/.wrangler", "CONFIG/.wrangler"),
    *("~/.cloudflared", "CONFIG/configstore", "CONFIG/rclone", "$RCLONE_CONFIG", "CONFIG/stripe", "~/.sentryclirc"),
    *("~/.terraformrc", "~/.terraform.d/credentials.tfrc.json", "~/.pulumi/credentials.json", "~/.databrickscfg"),
    # Containers
    *("~/.docker/config.json", "$DOCKER_CONFIG/config.json", "~/.dockercfg", "CONFIG/containers/auth.json"),
    *("$REGISTRY_AUTH_FILE", "~/.kube", "$KUBECONFIG", "~/.minikube", "CONFIG/helm", "CONFIG/argocd"),
    # Databases
    *("~/.pgpass", "$PGPASSFILE", "~/.pg_service.conf", "$PGSERVICEFILE", "~/.postgresql", "~/.my.cnf"),
    *("~/.mylogin.cnf", "~/.mongodb", "~/.snowflake", "~/.snowsql", "~/.dbt", "DATA/DBeaverData"),
    # Publishing
    *("~/.kaggle", "~/.huggingface"),
    *("CACHE/huggingface/token", "CACHE/huggingface/stored_tokens", "$HF_HOME/token", "$HF_HOME/stored_tokens"),
    # Browsers, mail and editors
    *("~/.mozilla", "CONFIG/mozilla", "CACHE/mozilla", "CONFIG/google-chrome", "CACHE/google-chrome"),
    *("CONFIG/chromium", "CACHE/chromium", "CONFIG/BraveSoftware", "CONFIG/microsoft-edge", "CONFIG/vivaldi"),
    *("CONFIG/opera", "~/snap/firefox", "~/snap/chromium", "~/.var/app", "~/.thunderbird", "~/.msmtprc"),
    *("CONFIG/Slack", "CONFIG/discord", "CONFIG/Signal", "CONFIG/Code", "CONFIG/Cursor"),
    # Histories that are not named `.…history` in the home
    *("$HISTFILE", "DATA/fish/fish_history", "DATA/atuin", "~/.viminfo", "~/.zsh_sessions", "~/.bash_sessions"),
    # Agents
    *("~/.claude", "~/.claude.json", "~/.claude.json.backup", "$CLAUDE_CONFIG_DIR", "CONFIG/anthropic"),
    *("~/.codex", "$CODEX_HOME", "~/.gemini", "$GEMINI_CLI_HOME/.gemini", "DATA/opencode", "CONFIG/opencode"),
    *("~/.copilot", "$COPILOT_HOME", "CONFIG/github-copilot", "~/.qwen", "$QWEN_HOME", "$QWEN_RUNTIME_DIR"),
    *("~/.cursor", "~/.continue", "~/.aider.conf.yml", "CONFIG/goose", "DATA/amp"),
    # macOS
    *("~/Library/Keychains", "~/Library/Cookies", "~/Library/HTTPStorages", "~/Library/Safari", "~/Library/Mail"),
    *("~/Library/Messages", "~/Library/Accounts", "~/Library/Containers", "~/Library/Group Containers"),
    *("CONFIG/Google/Chrome", "CONFIG/Firefox", "CONFIG/Microsoft Edge", "CONFIG/Arc", "CONFIG/Claude"),
    *("CACHE/Google/Chrome", "CACHE/Firefox"),
    # Sockets that hand out keys
    *("$SSH_AUTH_SOCK", "$GNOME_KEYRING_CONTROL"),
)

# In any settings folder, a file of this name holds a login.
LOGIN_FILES = frozenset(
    stem + suffix
    for stem in ("credentials", ".credentials", "auth", "token", "tokens", "secrets")
    for suffix in ("", ".json", ".toml", ".yml", ".yaml")
)

# Settings that every command needs, and that may hold a login.
_SETTINGS = ("~/.gitconfig", "CONFIG/git/config", "$GIT_CONFIG_GLOBAL")
_TOOLCHAINS = (
    *("DATA/mise", "CONFIG/mise", "STATE/mise", "~/.asdf", "~/.tool-versions", "STATE/nix"),
    *("CONFIG/git", "~/.local/lib", "~/.docker", "~/Library/Developer", "~/Library/Preferences"),
)


def logins() -> tuple[str, ...]:
    """Every known store, also those that a set-up may read."""
    return (*_STORES, *all_of(lambda language: language.home.secrets), *registry_logins())


def registry_logins() -> tuple[str, ...]:
    """What an install logs in with. Only a set-up reads these."""
    return all_of(lambda language: language.home.logins)


def settings() -> tuple[str, ...]:
    """Settings that every command needs, and that may hold a login. Only a set-up reads them whole."""
    return (*all_of(lambda language: language.home.settings), *_SETTINGS)


def toolchains() -> tuple[str, ...]:
    """What tools need although PATH does not lead there. A private file in such a folder hides only itself."""
    return (*all_of(lambda language: language.home.toolchains), *_TOOLCHAINS)
