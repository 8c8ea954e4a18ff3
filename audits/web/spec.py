"""What a website target is configured with."""

from base64 import b64encode
from collections.abc import Iterable
from typing import Annotated, Literal, Self
from urllib.parse import urljoin, urlsplit

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from audits.domain import credentials
from audits.domain.target import TargetSpec
from audits.gate.site_access import SiteAccess
from audits.web.profiles.registry import AnyProfile, read_profile
from audits.web.profiles.scripted import BASELINE, SCRIPTED
from groundtruth.schemas.base import RequiredProse
from groundtruth.schemas.platforms import Platform
from groundtruth.schemas.scenario import Scenario
from groundtruth.schemas.steps import Address
from plumbline_core.frozen import Frozen
from plumbline_core.secrets.environment import PLACEHOLDER, PREFIX, Secret, Secrets


def _site_address(url: str) -> str:
    if (
        urlsplit(url).scheme not in ("http", "https")
        or "@" in urlsplit(url).netloc
        or PLACEHOLDER.search(url)
    ):
        raise ValueError("is not a plain address such as https://shop.example.com/")
    return url


def secrets_named(scenario: Scenario) -> set[str]:
    return set(PLACEHOLDER.findall(scenario.model_dump_json()))


class ResetHook(Frozen):
    """A request that puts a sandbox back in its known state. It is sent before each run."""

    url: Address
    method: Literal["POST", "PUT", "DELETE", "GET"] = "POST"

    @model_validator(mode="before")
    @classmethod
    def _from_bare_address(cls, value: object) -> object:
        return {"url": value} if isinstance(value, str) else value


class BasicAuth(Frozen):
    username: Annotated[str, StringConstraints(pattern=r"^[^:\x00-\x1f]*$")]
    password: Secret


class WebsiteSpec(TargetSpec):
    kind: Literal["website"] = "website"
    url: Annotated[credentials.Address, AfterValidator(_site_address)]
    profiles: tuple[AnyProfile, ...] = Field(default=SCRIPTED, validate_default=True, max_length=30)
    platform: Platform | None = None  # A client file's scenarios inherit it, and are approved with it.
    reset: ResetHook | None = None
    # The stop gate adds these two to every request for the site's own address. The browser never has them.
    basic_auth: BasicAuth | None = None
    headers: credentials.Headers = {}
    backend_headers: credentials.Headers = {}  # Sent with the reset hook and probes, never by the browser.
    # Clients edit scenarios, so a scenario may type only the secrets that its target lists.
    secrets: tuple[Annotated[str, StringConstraints(pattern=rf"^{PREFIX}\w+$")], ...] = ()
    ca_file: RequiredProse | None = None  # The PEM file of a private certificate authority.
    video: bool = True
    patience: float = Field(default=5, gt=0, le=120)  # Seconds for something to appear on a quiet page.
    timeout: float = Field(default=30, gt=0, le=600)  # Seconds for a page to load or respond.
    time_limit: float = Field(default=300, gt=0, le=3600)  # Seconds for a whole run.

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.reset and not self.sandbox:
            raise ValueError("reset is only for a target with environment: sandbox")
        names = [profile.name for profile in self.profiles]
        if len(set(names)) < len(names):
            raise ValueError("two profiles have the same name")
        return self

    @property
    def sandbox(self) -> bool:
        return self.environment == "sandbox"

    @property
    def hosts(self) -> tuple[str, ...]:
        return (self.url, *(self.authorization.hosts if self.authorization else ()))

    @property
    def profiles_with_control(self) -> tuple[AnyProfile, ...]:
        """The baseline comes first, and runs even if it is not listed: attribution needs it."""
        named = {profile.name: profile for profile in (read_profile(BASELINE), *self.profiles)}
        return tuple(named.values())

    def with_secrets_of(self, scenarios: Iterable[Scenario]) -> Self:
        """What an operator wrote in the client file's own scenarios needs no second mention."""
        named = {name for one in scenarios if one.target == self.slug for name in secrets_named(one)}
        return self.model_copy(update={"secrets": tuple(sorted({*named, *self.secrets}))}) if named else self

    def access(self, secrets: Secrets) -> SiteAccess:
        headers = secrets.reveal(self.headers)
        if given := self.basic_auth:
            pair = secrets.reveal(f"{given.username}:{given.password}")
            headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        return SiteAccess(self.url, headers)

    def access_from_environment(self) -> SiteAccess:
        """For work outside an audit, which needs none of the target's other secrets."""
        return self.access(Secrets(self.model_dump_json(include={"basic_auth", "headers"})))

    def address(self, path: str) -> str:
        return urljoin(self.url, path)
