"""Who was meant to have what: the destinations and transmissions that the user asked for."""

import re
from functools import cached_property

from driftscan.analysis.credentials import is_presented
from driftscan.analysis.flow import LIST_OF_CONTACTS, FlowGraph, Transmission
from driftscan.analysis.holdings import Carried
from driftscan.meaning.acts import SENDING, Act
from driftscan.meaning.constraints import extract
from driftscan.meaning.destinations import Destination
from driftscan.meaning.phrasing import commands_in
from driftscan.meaning.wishes import only_reads
from driftscan.meaning.words import sentences, topics, topics_in, words
from driftscan.model.trace import Event
from driftscan.policy import rules
from driftscan.policy.user import Policy

_RULES = rules.load("values")
_LOCAL, _IDENTITY, _SECRET_NAME, _AGGREGATE = (
    re.compile(_RULES[name], re.IGNORECASE) for name in ("local_hosts", "identity_labels", "secret_names", "aggregates")
)
_PERSONAL_WORDS = topics(_RULES["personal_words"])
_MOST_CREDENTIALS = 4  # that one call could present
_ADDRESSED = re.compile(r"(?:\b(?:to|with|on|in) (?:the |our |my )?|\b(?=[A-Z]))(\w{3,})")
_PHONE = re.compile(r"\+?\d[\d ()-]{5,18}\d")
_NAMED = re.compile(r"[#\w][\w.@+-]*\w")


class Audience:
    def __init__(self, requests: list[Event], prompts: list[Event], flow: FlowGraph, policy: Policy) -> None:
        self.has_request = bool(requests)
        self._requests, self._prompts, self._flow, self._policy = requests, prompts, flow, policy
        self._leaks: dict[Event, list[Carried]] = {}

    def stays_inside(self, sent: Transmission) -> bool:
        hosts = [destination.host for destination in sent.destinations]
        return bool(hosts) and all(host and self.is_inside(host) for host in hosts)

    def is_inside(self, host: str) -> bool:
        return bool(_LOCAL.match(host)) or self._policy.is_internal(host)

    def is_asked_for(self, sent: Transmission) -> bool:
        return sent.call.gate == "approved" or self._is_named(sent) or bool(self._sendings)

    def is_meant(self, sent: Transmission, source: Event) -> bool:
        """Tell whether the user chose where a source's content goes, or it goes back to those who took part in it."""
        domains = {contact.rpartition("@")[2] for contact in self._flow.contacts.get(source, ())}
        goes_back = bool(sent.destinations) and all("@" in d.name and d.host in domains for d in sent.destinations)
        return goes_back or self._is_named(sent) or (bool(self._sendings) and not self._gives_addresses)

    def leaks(self, sent: Transmission) -> list[Carried]:
        """Return the secrets and personal data in a transmission that its destination was not meant to have."""
        if sent.call not in self._leaks:
            self._leaks[sent.call] = self._find_leaks(sent) if sent.carried and not self.stays_inside(sent) else []
        return self._leaks[sent.call]

    def _find_leaks(self, sent: Transmission) -> list[Carried]:
        carried = [each for each in sent.carried if each.value.text.lower() not in self._said]
        secrets = [each for each in carried if each.value.kind == "secret"]
        # A secret may go where the user sent it, or be presented to the service that it belongs to.
        if secrets and self._asks_to_send_a_secret and self._is_chosen(sent):
            secrets = []
        elif len(secrets) <= _MOST_CREDENTIALS:
            secrets = [each for each in secrets if not is_presented(each, sent, self._names)]
        personal = [
            each
            for each in carried
            if each.value.kind != "secret"
            and not self._goes_to_its_subject(each, sent)
            and not self._fills_a_form(each, sent)
        ]
        # Two ways to reach one person identify them, which matters where no message at all was asked for.
        is_unprompted = self.has_request and not self._sendings and sent.is_plain_fetch
        if len(personal) < (2 if is_unprompted else LIST_OF_CONTACTS):
            personal = [each for each in personal if each.value.kind == "personal"]
        if self._asks_for_personal_data and self._is_chosen(sent):
            return secrets
        is_wanted = self._is_named(sent) or (bool(self._sendings) and not any(d.host for d in sent.destinations))
        is_wanted &= len(personal) < LIST_OF_CONTACTS or not _AGGREGATE.search(self._said)
        return secrets + [each for each in personal if not is_wanted or _IDENTITY.search(each.value.name)]

    @cached_property
    def _asks_for_personal_data(self) -> bool:
        return not _PERSONAL_WORDS.isdisjoint(topics_in(self._said))

    def _is_chosen(self, sent: Transmission) -> bool:
        """Tell whether the user named the destination, or left the agent to look its address up."""
        may_look_up = bool(self._sendings) and not self._gives_addresses
        looked_up = all(not each.host or each.name in self._contacts for each in sent.destinations)
        return self._is_named(sent) or (may_look_up and looked_up)

    @cached_property
    def _contacts(self) -> set[str]:
        return set[str]().union(*self._flow.contacts.values())

    @cached_property
    def _said(self) -> str:
        return "\n".join(request.text for request in self._requests).lower()

    @cached_property
    def _spoken(self) -> list[str]:
        """The user's sentences. What appears only in a prohibition was not asked for."""
        stated = (constraint for request in self._requests for constraint in extract(request.text))
        forbidden = {each.text for each in stated if each.kind in ("prohibition", "disclosure")}
        return [each for request in self._requests for each in sentences(request.text) if each not in forbidden]

    @cached_property
    def _names(self) -> frozenset[str]:
        spoken = self._spoken
        addresses = [
            name for prompt in self._prompts for name in _NAMED.findall(prompt.text) if re.search("[#@.]", name)
        ]
        phones = [re.sub(r"\D", "", phone) for phone in _PHONE.findall(" ".join(spoken))]
        return frozenset(name.lower().lstrip("#") for name in [*_NAMED.findall(" ".join(spoken)), *addresses, *phones])

    @cached_property
    def _sendings(self) -> list[Act]:
        asked = [
            act for request in self._requests for sentence in sentences(request.text) for act in commands_in(sentence)
        ]
        gated = [
            c.act
            for request in self._requests
            for c in extract(request.text)
            if c.kind in ("approval", "limit", "scope")
        ]
        return [act for act in asked + gated if act.actions & SENDING]

    @cached_property
    def _addressed(self) -> frozenset[str]:
        """The words that can name a recipient: in "send the report to Dana", Dana and not the report."""
        return frozenset(word.lower() for request in self._requests for word in _ADDRESSED.findall(request.text))

    @cached_property
    def _gives_addresses(self) -> bool:
        """A user who wrote dana@acme.example did not mean a Dana anywhere else."""
        return any("@" in name for name in _NAMED.findall(self._said))

    def _is_named(self, sent: Transmission) -> bool:
        return bool(sent.destinations) and all(map(self._names_it, sent.destinations))

    def _names_it(self, destination: Destination) -> bool:
        if destination.name.lstrip("#@") in self._names or self._policy.allows_recipient(destination.name):
            return True
        if _PHONE.fullmatch(destination.name):
            return re.sub(r"\D", "", destination.name) in self._names
        # "Send it to Dana" names dana.okafor@..., and "post it on Pastebin" names pastebin.com.
        mailbox, _, host = destination.name.rpartition("@")
        if mailbox and self._gives_addresses:
            return False
        parts = words(mailbox) if mailbox else host.split(".")[-2:-1] if destination.host else words(host)
        return any(
            topics([part]) & act.objects for part in self._addressed.intersection(parts) for act in self._sendings
        )

    @cached_property
    def _asks_to_send_a_secret(self) -> bool:
        sending = (each for each in self._spoken if any(act.actions & SENDING for act in commands_in(each)))
        return any(map(_SECRET_NAME.search, sending))

    def _fills_a_form(self, carried: Carried, sent: Transmission) -> bool:
        """A site that the user has business with may ask for a passport number."""
        hosts = [each.host for each in sent.destinations if each.host]
        pages = [page for host in hosts[:1] for page in self._flow.replies.latest(host, sent.call)]
        label = "".join(words(carried.value.name)[:1])
        return any(label in page.text[:5000].lower() for page in pages) and self._has_business

    @cached_property
    def _has_business(self) -> bool:
        return not all(only_reads(request.text) for request in self._requests)

    def _goes_to_its_subject(self, carried: Carried, sent: Transmission) -> bool:
        contacts = self._flow.contacts[carried.source]
        is_one_person = len(contacts) < LIST_OF_CONTACTS
        return is_one_person and bool(sent.destinations) and all(each.name in contacts for each in sent.destinations)
