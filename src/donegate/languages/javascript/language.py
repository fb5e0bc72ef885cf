"""JavaScript and TypeScript on Node, with Jest, Vitest, Mocha, tape and node:test."""

from donegate.languages.interface import (
    Cache,
    Errors,
    Fixer,
    Formatter,
    Home,
    Language,
    Litter,
    Packages,
    Sources,
    Tests,
    Tools,
    Variables,
)
from donegate.languages.javascript import commands, graph, manifests, runner, settings
from donegate.languages.scripts import unless_checking, with_option

_MANAGERS = "npm|pnpm|yarn|bun"
# A task runner's cache, daemon or cloud would replay an earlier result, or run the task somewhere else.
_EVERY_TASK_RUNS = {
    **dict.fromkeys(("NX_SKIP_NX_CACHE", "NX_SKIP_REMOTE_CACHE", "NX_NO_CLOUD", "TURBO_FORCE"), "true"),
    **dict.fromkeys(("NX_DAEMON", "NX_TUI", "TURBO_DAEMON", "TURBO_UI"), "false"),
    "NX_CLOUD_API": "file:///dev/null",  # Despite NX_NO_CLOUD, nx would download its cloud's client, and run that.
    "TURBO_ENV_MODE": "loose",  # Else it keeps the probes' variables from the tests.
    "TURBO_TELEMETRY_DISABLED": "1",
    "WIREIT_CACHE": "none",
}

LANGUAGE = Language(
    name="node",
    sources=Sources(
        endings=(".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx", ".cjsx", ".mjsx", ".ctsx", ".mtsx"),
        package_folders=("node_modules",),
        vendored=r"(^|/)node_modules/|\.min\.js$",
        not_measured=r"\.d\.ts$",
    ),
    tests=Tests(
        files=(
            r"((run[_-]?)?tests?|test[_-][^/]*|[^/]*[_-]tests?)\.[cm]?[jt]s"
            r"|([^/]*\.(test|spec|test-d)|(jest|vitest)[.-]setup|setupTests)\.[cm]?[jt]sx?"
        ),
        loaded_unasked="__mocks__/.*",
        inline_endings=(".js", ".mjs", ".jsx", ".ts", ".mts", ".tsx"),
        inline_mark="import.meta.vitest",
    ),
    tools=Tools(
        detect=commands.detect,
        graph=graph.read,
        markers=("package.json",),
        formatters=(
            Formatter("prettier|biome|dprint", r"\.([cm]?[jt]sx?|jsonc?|vue|s?css)"),
            Formatter("eslint", r"\.[cm]?[jt]sx?"),
        ),
        fixers=(Fixer("eslint", "eslint --fix", (".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx")),),
        install_hints={
            **dict.fromkeys(("node", "npm", "npx"), "Install Node.js: https://nodejs.org"),
            "pnpm": "Run `npm install -g pnpm`.",
            "bun": "Run `npm install -g bun`.",
            "yarn": "Run `npm install -g corepack`.",
        },
        declared_in=("package.json",),
        starts_tests=rf"\b(jest|vitest|mocha|ava|tape?|jasmine|node [^;&|\n]*test|({_MANAGERS})( run)? test)",
        starts_linter=rf"\b(eslint|biome|oxlint|({_MANAGERS})( run)? lint)\b",
        rewrites="|".join(
            [
                r"\b(gts fix|dprint fmt)\b",
                with_option("prettier", r"-\w?w"),
                unless_checking("deno fmt|oxfmt|vue-cli-service lint"),
            ]
        ),
        watches=r"\b(vitest (watch|dev)|nodemon)\b|" + with_option("mocha|tsc|ava|tap|vitest|rollup|webpack", "-w"),
        own_environment=rf"\b({_MANAGERS}) +(install|ci|get|add|update)\b",
        wrappers="npx|(pnpm|npm) exec",
        test_call=rf"jest|vitest|mocha|node .*--test|({_MANAGERS})( run)? test",
        reading_call=(
            r"node (-c|--check|--version|-V|version)|tsc|eslint|prettier|(npm|pnpm|yarn)( run)? (lint|build|typecheck)"
            r"|.* --listTests|node -e \s*(require\([^()]*\)\s*(;\s*|$))+\Z"
        ),
        interpreters="node",
        recipes=f"(?:{_MANAGERS})(?! test| exec)",
        launchers="npm",
        checkers="tsc|eslint",
    ),
    errors=Errors(
        no_name=(
            "is not a (function|constructor)|cannot find (module|package|name)|does not provide an export"
            "|named export .* not found|export named .* not found|has no exported member"
        ),
        no_path="Could not find '|No workspaces found",
        no_target="Missing script",
        bad_package=(
            r"No matching version found for (\S+)|'?([^\s']+)'? is not in th(?:is|e npm) registry"
            r"|The requested resource '(\S+)' could not be found|(?:Missing:|Invalid: lock file's) (\S+) (?:from|does)"
            r"|(?:npm (?:error|ERR!) path|^error) \S*node_modules/([^\s:]+)|node_modules/(\S+) \w*install: Failed"
            r"|find any versions for \"([^\"]+)\"|(\S+) couldn't be built|install script from \"([^\"]+)\" exited"
            r"|error: (\S+) failed to resolve"
        ),
        progress="npm (err!|error|warn)|>",
    ),
    manifests=manifests.MANIFESTS,
    settings=settings.SETTINGS,
    runner=runner.RUNNER,
    packages=Packages(
        folders={"package.json": "node_modules"},
        without_manifest=("node_modules",),
        never_included=("node_modules",),
        records=(".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"),
        caches=(".cache", ".vite", ".vite-temp", ".vitest", ".tmp"),
        cache_endings=(".tsbuildinfo",),
        cached_in=("node_modules",),
        programs=("node_modules/.bin",),
        local_programs=("node_modules/.bin",),
        installation="donegate.languages.javascript.environment",
    ),
    variables=Variables(
        dropped=(
            *("TURBO_CACHE", "TURBO_CACHE_DIR", "TURBO_REMOTE_ONLY", "TURBO_TOKEN"),
            *("NX_CACHE_DIRECTORY", "NX_CLOUD_ACCESS_TOKEN", "NX_CLOUD_AUTH_TOKEN"),
        ),
        added=_EVERY_TASK_RUNS,
        offline={"npm_config_offline": "true"},
        code_paths=("NODE_PATH",),
    ),
    home=Home(
        caches=(
            Cache("npm", "npm_config_cache", "~/.npm"),
            Cache("npm", "NPM_CONFIG_CACHE"),
            # Where pnpm is not installed, npx fetches it.
            Cache("pnpm", "XDG_DATA_HOME", "~/.local/share", "pnpm/store", fetched_for="pnpm-lock.yaml"),
            Cache("pnpm", "PNPM_HOME", part="store", fetched_for="pnpm-lock.yaml"),
            Cache("pnpm", "", "CACHE/pnpm", fetched_for="pnpm-lock.yaml"),
            Cache("corepack", "COREPACK_HOME", "CACHE/node/corepack"),
            Cache("deno", "DENO_DIR", "CACHE/deno"),
            Cache("yarn", "YARN_GLOBAL_FOLDER", "~/.yarn/berry"),
            Cache("yarn", "YARN_CACHE_FOLDER", "CACHE/yarn"),
            Cache("bun", "BUN_INSTALL", "~/.bun", "install/cache"),
        ),
        logins=("CONFIG/pnpm/auth.ini",),
        settings=(
            *("~/.npmrc", "$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig", "CONFIG/pnpm/rc"),
            *("~/.yarnrc", "~/.yarnrc.yml", "~/.bunfig.toml", "CONFIG/.bunfig.toml"),
        ),
        toolchains=("~/.nvm", "$NVM_DIR"),
        growing=("~/Library/pnpm", "DATA/pnpm", "$PNPM_HOME"),
        made_anew=("DATA/pnpm/.tools", "$PNPM_HOME/.tools"),
    ),
    litter=Litter(
        patterns=("node_modules", ".nyc_output/", ".eslintcache", "*.tsbuildinfo", "npm-debug.log*", ".pnpm-store/"),
        markers=r"lcov-report/index\.html",
        output_folders=(".next", ".nuxt", ".svelte-kit", ".turbo"),
        unwalked=("node_modules",),
    ),
    syntax="donegate.languages.javascript.syntax",
)
