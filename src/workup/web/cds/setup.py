"""From the user's options to the service, or to the reason that there is none."""

from workup.errors import InputError, listed, notify
from workup.web.bedside import Bedside
from workup.web.cds.codebook import has_codes
from workup.web.cds.options import HookOptions
from workup.web.cds.routes import PATH, Hooks
from workup.web.cds.service import Service
from workup.web.cds.trust import Trust, read_keys


def set_up(
    bedside: Bedside, options: HookOptions, address: str, is_local: bool
) -> tuple[Hooks, str | None]:
    """Also gives a line for the terminal. Who asks for no service still gets the bedside page."""
    keys = None if options.trust_keys is None else read_keys(options.trust_keys)
    trust = Trust((options.public_url or address).rstrip("/").removesuffix(PATH), is_local, keys)
    try:
        service = Service(bedside.fitted, bedside.facts.name, options.windows)
    except InputError as error:
        if options != HookOptions():
            raise
        why_not = f"CDS Hooks is off. {error}"
        return Hooks(why_not, trust), why_not if has_codes(bedside.fitted.goal.task) else None
    numbers = (column for column in service.book.observed if column.categories is None)
    if unitless := [column.name for column in numbers if not column.reading.unit]:
        notify(
            f"The model records no unit for {listed(unitless)}, so CDS Hooks will refuse a result "
            "that has one. If there is a unit, give it in the dictionary, and fit again."
        )
    if keys is not None:
        whom = "callers with a signed token"
    else:
        whom = "this machine only" if is_local else "nobody until you add --trust-keys"
    return Hooks(service, trust), f"CDS Hooks is at {trust.address}{PATH}, and answers {whom}."
