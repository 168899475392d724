"""Turning the old tavern's free-text names into actors and personas."""

import re
from collections.abc import Iterator
from itertools import combinations

from bot.core.i18n import _
from bot.core.tavern import Tx
from bot.core.text import fold_name
from bot.old_tavern.contents import OldTavern
from bot.old_tavern.old_letters import NOBODY
from bot.old_tavern.old_records import whole_number
from bot.old_tavern.old_tree import text_of
from bot.people import accounts, names
from storage import old_tavern, people, wakes
from storage.files.textfiles import fingerprint
from storage.people import Actor, Name, Persona, Speaker

DISCORD_ACCOUNT = re.compile(r"discord:(\d{1,18}|[1-8]\d{18})")
UNKNOWN = "unknown"  # the actor of what nobody signed


def _claims(old: OldTavern) -> Iterator[tuple[str, str]]:
    """Yield each persona with the actor that it appears under, if any. The most reliable claims come last.

    Anybody could sign a message with any name. So if the source has a registry, a name that appears only in messages
    does not become a persona.
    """
    first = [(ding.header.get("from_persona", ""), ding.header.get("from_actor") or ding.actor) for ding in old.dings]
    first += [(name, "") for name in old.constitutions] + [(each.owner, "") for each in old.todos if each.is_box]
    first += [(each.persona, "") for each in old.topics if not each.path.startswith("memory/portraits/")]
    dated = [(each.at, each.persona, each.actor) for each in old.letters]
    last = [(ding.recipient, ding.actor) for ding in old.dings]
    last += [(persona, actor) for persona, (actor, _text) in old.identities.items()]
    last += [(persona, text_of(record, "agent")) for persona, record in old.personas.items()]
    sure = {fold_name(persona) for persona, _actor in first + last} | {fold_name(each.persona) for each in old.letters}
    dated += [
        (each.at, each.persona, each.sender)
        for each in old.messages
        if each.persona
        and ":" not in each.sender
        and ((key := fold_name(each.persona)) in sure or not (old.personas or key == fold_name(each.sender)))
    ]
    for persona, actor in [*first, *(claim[1:] for claim in sorted(dated)), *last]:
        if persona in old.tree.declared or fold_name(persona) not in NOBODY:
            yield persona, actor


def discord_user(name: str) -> int | None:
    """Return the Discord account that an old sender or ledger account stands for."""
    found = DISCORD_ACCOUNT.fullmatch(name)
    return int(found[1]) if found else None


def placeholder(discord_id: int) -> str:
    """Return the name of the actor that holds a Discord user's old tokens and messages, until `actor link`."""
    return f"discord-{discord_id}"


class Names:
    """The map from the old tavern's names to this tavern's actors and personas."""

    def __init__(self, old: OldTavern) -> None:
        self.old = old
        self.merged: dict[str, str] = {}
        self.notes: list[str] = []
        self.suggestions: set[str] = set()  # the notes that matter least
        self.unlinked: set[str] = set()  # the Discord users that no actor here is linked to
        self.new: set[int] = set()  # the personas that this import has made
        self.misnamed: list[tuple[Persona, str]] = []  # personas imported as NAME-2, each with its freed NAME
        self._banks = {fold_name(agent): account for agent, account in old.banks.items()}
        self._aliases = {fold_name(alias): agent for alias, agent in old.aliases.items()}
        self._accounts = {fold_name(account): account for account in old.banks.values()}
        self._holders: dict[str, str] = {}  # folded persona to the name of its actor
        self._spelling: dict[str, str] = {}
        self._actors: dict[str, Actor] = {}
        self._personas: dict[str, Persona] = {}
        self._senders: dict[str, Actor | None] = {}
        own_actors: dict[str, str] = {}
        for persona, actor in _claims(old):
            if key := fold_name(persona):
                self._spelling.setdefault(key, persona)
                is_own_name = fold_name(actor) == key
                self._holders[key] = (not is_own_name and actor) or self._holders.get(key, "")
                own_actors |= {key: actor} if is_own_name else {}
        # An agent that wrote under its own name, and under nobody else's, is an account.
        unheld = {key: name for key, name in own_actors.items() if not self._holders[key] and key not in self._aliases}
        self._accounts = unheld | self._accounts

    def _account(self, name: str) -> str:
        """Follow aliases, the registry, and personas' actors to the one account."""
        for _step in range(8):
            key = fold_name(name)
            if key in self._accounts and key not in self._banks:
                return self._accounts[key]
            following = self._banks.get(key) or self._aliases.get(key) or self._holders.get(key)
            if not following or fold_name(following) == key:
                return following or name
            name = following
        return name

    def actor(self, name: str) -> Actor:
        return self._actors[fold_name(name)]

    def persona(self, name: str) -> Persona | None:
        return self._personas.get(fold_name(name))

    def sender(self, name: str) -> Actor | None:
        return self._senders.get(name) if ":" in name else self._actors.get(fold_name(name))

    @property
    def personas(self) -> list[Persona]:
        return list({persona.id: persona for persona in self._personas.values()}.values())

    async def writer(self, tx: Tx, name: str) -> tuple[int, int | None]:
        """Return the ids of the actor and persona that signed a task or a lesson. Most are signed by an account."""
        name = name or UNKNOWN
        key = fold_name(name)
        if key not in self._accounts and (persona := self.persona(name)):
            return persona.actor_id, persona.id
        if key not in self._actors:
            known = None if await old_tavern.account(tx, key) else await names.lookup(tx, name)
            if known and known.persona:
                return known.key
            await self._settle_actor(tx, name)
        return self.actor(name).id, None

    async def reader(self, tx: Tx, name: str) -> Speaker | None:
        """Return whom `@name` reached in the old tavern."""
        if persona := self.persona(name):
            return await people.speaker(tx, persona.actor_id, persona.id)
        actor = self.sender(name)
        return Speaker(actor) if actor else await names.lookup(tx, name)

    async def settle(self, tx: Tx) -> None:
        """Create the actors and personas that are missing. Nobody gets an opening balance."""
        old, owner = self.old, await accounts.owner(tx)
        self._accounts.setdefault(fold_name(owner.name), owner.name)
        senders = dict.fromkeys(each.sender for each in old.messages if each.kind != "notice")
        wanted = [
            *old.banks.values(),
            *old.banks,
            *old.aliases,
            *self._holders.values(),
            *(each.account for each in old.entries),
        ]
        wanted += [
            *(name for name in senders if ":" not in name),
            *(text_of(record, "registered_by") for _path, _key, record in old.triggers),
        ]
        wanted += [*old.fired, *(ding.header.get("from_actor") or ding.actor for ding in old.dings)]
        for name in filter(None, dict.fromkeys(wanted)):
            await self._settle_actor(tx, name)
        for name in dict.fromkeys([*senders, *wanted]):
            if discord_id := discord_user(name):
                await self._settle_discord_user(tx, name, discord_id)
        for key in self._spelling:
            await self._settle_persona(tx, key, set())
        # Reload the personas: settling a later name may have merged a persona's actor into another.
        self._personas = {key: await people.persona(tx, each.id) for key, each in self._personas.items()}
        self._suggest_twins()

    async def _settle_discord_user(self, tx: Tx, name: str, discord_id: int) -> None:
        """Put a Discord user's messages and tokens on one actor.

        This is the actor linked to the user, or else the placeholder actor that holds the user's tokens.
        """
        is_owner = discord_id == tx.settings.owner_discord_id
        linked = await accounts.owner(tx) if is_owner else await people.by_discord_id(tx, discord_id)
        holder = await names.lookup(tx, placeholder(discord_id))
        if linked and holder and holder.actor.name == placeholder(discord_id) and holder.actor.id != linked.id:
            await accounts.merge(tx, holder.actor, linked)
            self.merged[name] = linked.name
        self.unlinked |= set() if linked else {name}
        if actor := linked or (holder.actor if holder else None):
            self._senders[name] = self._actors[fold_name(name)] = self._actors[placeholder(discord_id)] = actor

    async def _settle_actor(self, tx: Tx, name: str) -> Actor:
        account = self._account(name)
        legal = (
            account
            if names.is_legal(account, spaces=True)
            else names.legal_form(account, f"actor-{fingerprint(account)[:6]}")
        )
        renamed = await old_tavern.account(tx, fold_name(account)) or await self._yield_name(tx, legal)
        known = Speaker(renamed) if renamed else await names.lookup(tx, legal)
        if known is None and fold_name(account) in self._holders:
            legal = f"{legal[:50]}-agent"  # A persona has this name, and its actor is unknown.
            known = await names.lookup(tx, legal)
        role = "guest" if self.old.roles.get(legal) == "guest" else "member"
        actor = known.actor if known else await accounts.add_actor(tx, legal, role=role, opening=False)
        if not known:
            await old_tavern.mark(tx, {f"actor {actor.id}": actor.id})
        if name != actor.name and not (renamed and fold_name(name) == fold_name(account)):
            await self._join(tx, name, actor)
        self._actors[fold_name(name)] = actor
        return actor

    async def _yield_name(self, tx: Tx, account: str) -> Actor | None:
        """Rename an account that has the same name as a persona. Return its actor, or None if it keeps its name.

        The persona gets the name, since people call personas by name and seldom accounts. But an actor keeps its name
        if it was not made by an import, or has posted in this tavern.
        """
        key, known = fold_name(account), await names.lookup(tx, account)
        if key not in self._holders or key not in self._accounts:
            return None
        actor = known.actor if known and not known.persona else None
        if actor and (
            not await old_tavern.known(tx, [f"actor {actor.id}"]) or await old_tavern.has_posted(tx, actor.id, None)
        ):
            return None
        name = await self._other_name(tx, account, actor)
        if actor is None:
            actor = await accounts.add_actor(tx, name, opening=False)
        else:
            if not await names.lookup(tx, name):
                await accounts.add_alias(tx, actor, name)
            await people.remove_name(tx, key)
            await people.change(tx, actor, name=name if fold_name(actor.name) == key else actor.name)
        await old_tavern.mark(tx, {f"actor {actor.id}": actor.id, f"account {key}": actor.id})
        self.notes.append(
            _(
                "The persona {name} keeps its name, so the account {name} is called {actor}.",
                name=account,
                actor=actor.name,
            )
        )
        return actor

    async def _other_name(self, tx: Tx, account: str, actor: Actor | None) -> str:
        """Return another name for the account: its agent's name in the registry if free, or else a made-up name."""
        for agent, its_account in self.old.banks.items():
            if its_account == account and fold_name(agent) not in self._holders and names.is_legal(agent, spaces=True):
                known = await names.lookup(tx, agent)
                if not known or (actor and known.key == (actor.id, 0)):
                    return agent
        return await names.unused(tx, f"{account[:50]}-agent")

    async def _join(self, tx: Tx, name: str, actor: Actor) -> None:
        """Make another spelling mean this actor.

        An import of only a part of the tree may have made that spelling a separate actor. The two are then merged.
        """
        other = await names.lookup(tx, name)
        if other and other.actor.id != actor.id and not other.persona:
            if not await old_tavern.known(tx, [f"actor {other.actor.id}"]):
                self.notes.append(_twins(actor.name, other.actor.name))
                return
            await accounts.merge(tx, other.actor, actor)
            if fold_name(name) in self._holders:
                await people.remove_name(tx, fold_name(name))
        elif other and other.actor.id != actor.id:
            return
        elif not other and fold_name(name) not in self._holders and names.is_legal(name, spaces=True):
            await accounts.add_alias(tx, actor, name)
        self.merged[name] = actor.name

    async def _is_the_same(self, tx: Tx, key: str, known: Speaker) -> bool:
        """Return whether a name in this tavern is the old persona, and not someone else who would get its letters."""
        if known.persona is None or await old_tavern.known(tx, [f"persona {known.persona.id}"]):
            return known.persona is not None
        holder = self._holders[key]
        return (
            not holder
            or known.actor.id == self.actor(holder).id
            or self._account(known.actor.name) == self._account(holder)
        )

    async def _settle_persona(self, tx: Tx, key: str, on_the_way: set[str]) -> Persona:
        if key in self._personas:
            return self._personas[key]
        record = next((record for name, record in self.old.personas.items() if fold_name(name) == key), {})
        name = self._spelling[key]
        if not names.is_legal(name, spaces=False):
            name = names.legal_form(name, f"persona-{fingerprint(key)[:6]}")
        await self._take_back(tx, key, name)
        stem, suffix = name[:56], ""
        while (known := await names.lookup(tx, name)) and not await self._is_the_same(tx, key, known):
            suffix += "-2"
            name = stem + suffix
        if name != self._spelling[key]:
            self.notes.append(_("The persona {old} is called {name} here.", old=self._spelling[key], name=name))
        parent = await self._settle_parent(tx, fold_name(text_of(record, "forked_from")), on_the_way | {key})
        if known and known.persona:
            await self._find_its_actor(tx, key, known.actor)
            persona = await people.persona(tx, known.persona.id)
            # A persona that was imported from only a part of the tree may lack its parent.
            if parent and not persona.parent_id and parent.actor_id == persona.actor_id and parent.id != persona.id:
                await people.change(tx, persona, parent_id=parent.id)
        else:
            persona = await self._add_persona(tx, key, name, parent)
        await old_tavern.mark(tx, {f"persona {persona.id}": persona.id})
        await wakes.raise_to(tx, persona.id, whole_number(record.get("wake_count")) or 0, tx.stamp)
        self.new |= set() if known else {persona.id}
        self._personas[key] = persona
        return persona

    async def _take_back(self, tx: Tx, key: str, name: str) -> None:
        """Give a name that an account has just yielded to the persona that was imported as NAME-2.

        The name becomes an alias at once. The persona goes into `misnamed`, to be renamed at the end of the import.
        """
        earlier = await names.lookup(tx, f"{name}-2")
        if not earlier or not earlier.persona or fold_name(f"{name}-2") in self._spelling:
            return
        if await old_tavern.known(tx, [f"persona {earlier.persona.id}"]) and await old_tavern.account(tx, key):
            if not await names.lookup(tx, name):
                await people.add_name(tx, Name(fold_name(name), name, earlier.actor.id, earlier.persona.id))
            if earlier.persona.name == f"{name}-2":
                self.misnamed.append((earlier.persona, name))

    async def _settle_parent(self, tx: Tx, key: str, on_the_way: set[str]) -> Persona | None:
        return (
            await self._settle_persona(tx, key, on_the_way) if key in self._spelling and key not in on_the_way else None
        )

    async def _add_persona(self, tx: Tx, key: str, name: str, parent: Persona | None) -> Persona:
        actor = await self._settle_actor(tx, self._holders[key] or self._spelling[key])
        if actor.name.endswith("-agent") and not self._holders[key] and key not in self._accounts:
            self.merged.pop(self._spelling[key], None)
            self.notes.append(
                _("Nothing says whose {name} is, so it is under a new actor, {actor}.", name=name, actor=actor.name)
            )
        return await accounts.add_persona(
            tx, actor, await names.unused(tx, name), parent if parent and parent.actor_id == actor.id else None
        )

    async def _find_its_actor(self, tx: Tx, key: str, holder: Actor) -> None:
        """Merge a persona's made-up NAME-agent actor into its real actor, if the source names the real one.

        An import of only a part of the tree makes up an actor when nothing says whose a persona is.
        """
        if self._holders[key] and fold_name(holder.name) == f"{key}-agent":
            real = await people.actor(tx, self.actor(self._holders[key]).id)
            if real.id != holder.id:
                await accounts.merge(tx, holder, real)
                self.merged[holder.name] = real.name

    def _suggest_twins(self) -> None:
        from rapidfuzz.distance import OSA

        for first, second in combinations(
            sorted({actor.name for actor in self._actors.values()}, key=lambda name: (len(name), name))[:300], 2
        ):
            short, long = fold_name(first), fold_name(second)
            same_words = set(re.split(r"[-_ .]+", short)) == set(re.split(r"[-_ .]+", long))
            one_typo = len(short) > 5 and OSA.distance(short, long) == 1 and not long[-1].isdigit()
            if same_words or one_typo or re.match(rf"{re.escape(short)}[-_ ]", long):
                self.notes.append(_twins(first, second))
                self.suggestions.add(self.notes[-1])


def _twins(first: str, second: str) -> str:
    return _(
        "{first} and {second} may be one actor. If so: `tavernkeep actor merge {second} {first}`.",
        first=first,
        second=second,
    )
