"""What a hospital's system sends, and whether it is all there."""

from typing import Any, Literal, TypeVar

from pydantic import Field, ValidationError

from workup._utils.records import complaint
from workup.data.codes import Code
from workup.errors import InputError
from workup.tables.observations import Concept, Element, Period, Reference, id_in

Hook = Literal["patient-view", "order-select"]
_OTHER_PAGES = {"next", "prev", "previous"}
_CUT_SHORT = {"fatal", "error", "incomplete", "too-costly"}  # an issue's severity, or its code


class NotSentError(InputError):
    """The call lacks data that the advice needs."""


Resource = TypeVar("Resource", bound=Element)


class _Coded(Element):
    code: Concept | None = None

    @property
    def codes(self) -> list[Code]:
        return [Code(each.system, each.code) for each in self.code.coding] if self.code else []


class Heading(_Coded):
    """Enough of an Observation to tell whether it is worth reading."""

    component: tuple[_Coded, ...] = ()
    effective_date_time: str = ""


class Patient(Element):
    id: str = ""
    gender: str = ""
    birth_date: str = ""


class ServiceRequest(_Coded):
    id: str = ""
    status: str = ""
    intent: str = ""
    do_not_perform: bool = False
    subject: Reference | None = None
    authored_on: str = ""
    occurrence_date_time: str = ""
    occurrence_period: Period = Field(default_factory=Period)

    @property
    def due(self) -> str:
        return self.occurrence_date_time or self.occurrence_period.start or self.authored_on


class _Issue(Element):
    severity: str = ""
    code: str = ""


class _Outcome(Element):
    issue: tuple[_Issue, ...] = ()


class _Link(Element):
    relation: str = ""


class _Entry(Element):
    resource: dict[str, Any] = Field(default={})


class _Bundle(Element):
    total: int = 0
    link: tuple[_Link, ...] = ()
    entry: tuple[_Entry, ...] = ()

    def resources(self, kind: str) -> list[dict[str, Any]]:
        return [each.resource for each in self.entry if each.resource.get("resourceType") == kind]


class _Context(Element):
    patient_id: str = Field(min_length=1)
    encounter_id: str | None = None
    selections: tuple[str, ...] | None = None
    draft_orders: _Bundle | None = None


class Call(Element):
    """`fhirServer` and `fhirAuthorization` are not even read, since nothing is fetched."""

    hook: str
    context: _Context
    prefetch: dict[str, dict[str, Any] | None] | None = None

    @classmethod
    def read(cls, body: bytes, hook: Hook) -> "Call":
        try:
            call = cls.model_validate_json(body)
        except ValidationError as error:
            raise InputError(f"This is not a CDS Hooks call ({complaint(error)}).") from None
        if call.hook != hook:
            raise InputError(f"This service is for the hook {hook}, and the call is for another.")
        return call

    @property
    def patient_id(self) -> str:
        return id_in(self.context.patient_id)

    def is_patient(self, reference: str) -> bool:
        may_be = "Patient/" in reference or "/" not in reference
        return may_be and id_in(reference) == self.patient_id

    def patient(self) -> Patient:
        patient = _read(Patient, self._prefetched("patient", "Patient"))
        if patient.id not in ("", self.patient_id):
            raise NotSentError("The prefetch 'patient' is not the patient of context.patientId.")
        return patient

    def observations(self) -> list[tuple[Heading, dict[str, Any]]]:
        found = self._found("observations", "Observation")
        return [(_read(Heading, each), each) for each in found]

    def orders(self) -> list[ServiceRequest]:
        """This patient's orders that were signed, and are not finished."""
        orders = (_read(ServiceRequest, each) for each in self._found("orders", "ServiceRequest"))
        return [
            order
            for order in orders
            if order.status == "active"
            and order.intent not in ("proposal", "plan", "option")
            and self._is_for_patient(order)
        ]

    def drafts(self) -> tuple[list[ServiceRequest], list[ServiceRequest]]:
        """The unsigned orders, and those of them that were just selected."""
        bundle, selections = self.context.draft_orders, self.context.selections
        if bundle is None or selections is None:
            raise InputError("order-select needs context.selections and context.draftOrders.")
        orders = (_read(ServiceRequest, each) for each in bundle.resources("ServiceRequest"))
        drafts = [o for o in orders if self._is_for_patient(o) and not o.do_not_perform]
        ids = {id_in(each) for each in selections if "ServiceRequest/" in each or "/" not in each}
        return drafts, [order for order in drafts if order.id in ids]

    def _is_for_patient(self, order: ServiceRequest) -> bool:
        return not (order.subject and order.subject.reference) or self.is_patient(
            order.subject.reference
        )

    def _prefetched(self, key: str, kind: str) -> dict[str, Any]:
        """Empty for null, which says that there are no such data."""
        if self.prefetch is None or key not in self.prefetch:
            raise NotSentError(
                f"The prefetch {key!r} was not sent, and this service fetches nothing itself. "
                "Send what GET /cds-services asks for, or null if there are no such data."
            )
        resource = self.prefetch[key]
        if resource is not None and resource.get("resourceType") != kind:
            raise NotSentError(f"The prefetch {key!r} must be a {kind}, or null if there is none.")
        return resource or {}

    def _found(self, key: str, kind: str) -> list[dict[str, Any]]:
        bundle = _read(_Bundle, self._prefetched(key, "Bundle"))
        found = bundle.resources(kind)
        if bundle.total > len(found) or any(link.relation in _OTHER_PAGES for link in bundle.link):
            raise NotSentError(
                f"The prefetch {key!r} is only one page of the results. Send them all in one page."
            )
        outcomes = (_read(_Outcome, each) for each in bundle.resources("OperationOutcome"))
        if any({i.severity, i.code} & _CUT_SHORT for each in outcomes for i in each.issue):
            raise NotSentError(f"The prefetch {key!r} says that its search did not finish.")
        return found


def _read(kind: type[Resource], resource: dict[str, Any]) -> Resource:
    try:
        return kind.model_validate(resource)
    except ValidationError as error:
        name = resource.get("resourceType")
        raise InputError(
            f"A resource of type {name} is not valid FHIR R4 ({complaint(error)})."
        ) from None
