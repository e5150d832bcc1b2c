"""The user's own configuration file, shared with the `reflex` router."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from .._model._errors import InputError
from ._files import replace
from ._options import Options, check_value

DEFAULT_URL = "https://api.openai.com/v1"


class Provider(NamedTuple):
    base_url: str = DEFAULT_URL
    model: str = "gpt-5.2"
    api_key: str = ""
    api_key_env: str = ""
    responses_api: bool = True

    @property
    def key(self) -> str:
        return (os.environ.get(self.api_key_env, "") or self.api_key).strip()

    @property
    def is_default_host(self) -> bool:
        return self.base_url.rstrip("/") == DEFAULT_URL

    def under(self, options: Options) -> "Provider":
        """With a project's settings on top. A stored key goes only to the endpoint that it was stored for."""
        moved = options.base_url and options.base_url.rstrip("/") != self.base_url.rstrip("/")
        base = Provider(options.base_url or "") if moved else self
        usual_key = "OPENAI_API_KEY" if base.is_default_host and not base.api_key else ""
        return base._replace(
            model=options.model or base.model,
            api_key_env=options.api_key_env or base.api_key_env or usual_key,
            responses_api=options.api == "responses" if options.api else base.responses_api,
        )


class Config(NamedTuple):
    provider: Provider = Provider()
    router: str | None = None

    @property
    def chosen_router(self) -> str:
        """Unless one is named, a model is asked only if the user has set one up."""
        provider = self.provider
        configured = provider.api_key or provider.api_key_env or not provider.is_default_host
        return self.router or ("model" if configured else "lexical")


def config_file() -> str:
    return os.path.expanduser("~/.config/reflex/config.yaml")


def load_config(warn: Callable[[str], object], extra: str | None = None) -> Config:
    """Defaults, then the user's file, then `extra`. A missing file is skipped; a malformed one with a warning."""
    config = Config()
    for file in filter(None, (config_file(), extra)):
        try:
            config = _merged(config, read_file(file), file)
        except (InputError, OSError) as error:
            warn(f"skipped a configuration file: {error}")
    return config


def _merged(config: Config, content: dict[str, Any], file: str) -> Config:
    given = {key: value for key, value in content["provider"].items() if key in Provider._fields}
    given = {key: value for key, value in given.items() if value not in (None, "")}
    for key, value in given.items():
        if key in ("base_url", "api_key_env"):
            check_value(key, value, f"{file}: provider.{key}")
        elif not isinstance(value, bool if key == "responses_api" else str):
            raise InputError(f"{file}: provider.{key} must be {'true or false' if key == 'responses_api' else 'text'}")
    if router := content.get("router"):
        check_value("router", router, f"{file}: router")
    return Config(config.provider._replace(**given), router or config.router)


def read_file(file: str) -> dict[str, Any]:
    """Its whole content, always with a `provider` table."""
    if not os.path.exists(file):
        return {"provider": {}}
    import yaml

    try:
        with open(file, "rb") as stream:
            content = yaml.safe_load(stream) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:  # its text would quote the line, and so the key
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"{file} is not valid YAML" + (f" (line {mark.line + 1})" if mark else "")) from None
    if not isinstance(content, dict) or not isinstance(provider := content.get("provider") or {}, dict):
        raise InputError(f"{file} must hold a table named provider")
    return content | {"provider": provider}


def store(name: str, value: str) -> None:
    """Sets one value and keeps the others."""
    import yaml

    key = name.replace("-", "_")
    if not value.strip():
        raise InputError(f"{name} cannot be empty")
    if key != "api_key":
        check_value(key, value, name)
    content = read_file(config_file())
    if key == "router":
        content[key] = value
    elif key == "api":
        content["provider"]["responses_api"] = value == "responses"
    else:
        content["provider"][key] = value.strip()
    replace(os.path.realpath(config_file()), yaml.safe_dump(content, sort_keys=False).encode())
