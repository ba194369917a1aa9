"""Which callers the service answers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jwt
from starlette.datastructures import Headers
from starlette.responses import JSONResponse

from workup.errors import InputError, about
from workup.web.cds.times import CLOCK_SKEW
from workup.web.guard import Hosts, problem

# CDS Hooks forbids `none`, and every algorithm with a shared secret.
_ALGORITHMS = {
    "EC": ("ES256", "ES384", "ES512"),
    "RSA": ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
}
_CLAIMS = ["iss", "aud", "exp", "iat", "jti"]
_FROM_ELSEWHERE = ("forwarded", "x-forwarded-for", "x-forwarded-proto", "x-real-ip", "origin")


class Key(NamedTuple):
    public: Any
    algorithms: list[str]


def read_keys(path: Path) -> dict[str, Key]:
    """The signing keys of a JSON Web Key Set, by their `kid`."""
    with about(path):
        try:
            entries = [{**entry} for entry in json.loads(path.read_bytes())["keys"]]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(
                'This is not a JSON Web Key Set, which looks like {"keys": [{"kty": ...}]}. '
                "Ask the team of the records system for its public keys in that form."
            ) from None
        signing = [entry for entry in entries if entry.get("use", "sig") == "sig"]
        keys = {e["kid"]: _key(e) for e in signing if isinstance(e.get("kid"), str)}
        if not keys or len(keys) < len(signing):
            raise InputError("It needs at least one signing key, and a different 'kid' for each.")
        return keys


def _key(entry: dict[str, Any]) -> Key:
    lead = f"The key {entry['kid']!r}"
    allowed = [a for a in _ALGORITHMS.get(str(entry.get("kty")), ()) if entry.get("alg", a) == a]
    if not allowed:
        raise InputError(f"{lead} is not an EC or RSA signing key. Remove it.")
    if "d" in entry:
        raise InputError(f"{lead} is a private key. Give only its public part.")
    try:
        return Key(jwt.PyJWK(entry).key, allowed)
    except (jwt.PyJWTError, ValueError, TypeError):
        raise InputError(f"{lead} is damaged. Get a new copy.") from None


@dataclass(frozen=True)
class Trust:
    """With `keys`, whoever has a signed token. Without, only programs on this machine.

    `address` is the server's as callers know it. It is never taken from a request, whose sender
    could then pass off a token that was made for another service.
    """

    address: str
    listens_locally: bool
    keys: Mapping[str, Key] | None = None

    def refusal(self, headers: Headers, path: str) -> JSONResponse | None:
        if self.keys is None:
            direct = Hosts().allow(headers["host"]) and not any(
                h in headers for h in _FROM_ELSEWHERE
            )
            if self.listens_locally and direct:
                return None
            return problem(403, "To answer other machines, start workup serve with --trust-keys.")
        if fault := self._fault(headers.get("authorization", ""), self.address + path, self.keys):
            refusal = problem(401, fault)
            refusal.headers["www-authenticate"] = "Bearer"
            return refusal
        return None

    @staticmethod
    def _fault(authorization: str, audience: str, keys: Mapping[str, Key]) -> str | None:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            return "Send a signed token, in the header Authorization: Bearer TOKEN."
        try:
            key = keys.get(jwt.get_unverified_header(token := token.strip()).get("kid", ""))
            if key is None:
                return "The token's kid is not one of the trusted keys."
            jwt.decode(
                token,
                key.public,
                key.algorithms,
                {"require": _CLAIMS},
                audience=audience,
                leeway=CLOCK_SKEW,
            )
        except jwt.InvalidAudienceError:
            return f"The token's aud must be {audience}. If that is wrong, set --public-url."
        except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
            return "The token has expired, or is not valid yet. Check both clocks."
        except jwt.MissingRequiredClaimError as error:
            return f"The token has no {error.claim}."
        except jwt.PyJWTError:
            return "The token is not a JWT that was signed with a trusted key."
        return None
