"""The refusals that several doors and operations give, so that each has one code and one wording."""

from collections.abc import Sequence

from bot.core.errors import Refusal, UsageError
from bot.core.i18n import _, listed, sentences
from bot.core.operations import Agent
from bot.core.text import did_you_mean, one_line


def name_needed() -> Refusal:
    return Refusal(
        "name_needed", _("Say who you are with --as NAME, or set TAVERN_AS. `tavernkeep who` lists the names.")
    )


def not_your_name(name: str, actor: str, agent: Agent | None = None) -> Refusal:
    message = _("{name} is not one of {actor}'s names. You can speak only as your own.", name=name, actor=actor)
    return Refusal("not_yours", sentences(message, _own_terminal(agent)))


def owner_only(command: str, agent: Agent | None = None) -> Refusal:
    message = _("Only the owner can run `{command}`.", command=command)
    return Refusal("owner_only", sentences(message, _own_terminal(agent)))


def agent_is_no_person(agent: Agent) -> Refusal:
    return Refusal(
        "owner_only", sentences(_("An agent cannot act as the owner, or as any person."), _own_terminal(agent))
    )


def window_is_nobody(agent: Agent) -> Refusal:
    return Refusal(
        "no_persona", sentences(how_to_wake(agent.client, can_be_greeted=agent.can_be_greeted), _own_terminal(agent))
    )


def how_to_wake(client: str, *, can_be_greeted: bool) -> str:
    if can_be_greeted:
        return _("This window has no persona. Only the user can wake one, with a prompt such as `good morning NAME`.")
    return _(
        "This window has no persona. The owner can set one: `tavernkeep connect {client} --as NAME --dir DIR`.",
        client=client,
    )


def _own_terminal(agent: Agent | None) -> str | None:
    return (
        _("This is an agent's shell. If you are the owner, use your own terminal.")
        if agent and agent.is_in_shell
        else None
    )


def wrong_door(command: str) -> Refusal:
    message = _("`{command}` does not work here. Use the command line on the tavern's machine.", command=command)
    return Refusal("wrong_door", message)


def no_command(wanted: str, suggestion: str | None = None, family: Sequence[str] = ()) -> UsageError:
    """Return the error for an unknown command. `family` are the commands that have its first word."""
    message = _("There is no command `{command}`.", command=one_line(wanted))
    others = listed(f"`{name}`" for name in family if not suggestion)
    way_out = _("Use one of: {commands}.", commands=others) if others else _("`tavernkeep help` lists them.")
    return UsageError(sentences(message, did_you_mean(suggestion and f"`{suggestion}`"), way_out))


def bad_argument(name: str, known: Sequence[str] = ()) -> UsageError:
    message = _("The argument {name} is unknown, or of the wrong type.", name=one_line(name))
    return UsageError(sentences(message, _("The arguments are: {names}.", names=listed(known)) if known else None))


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise UsageError(_("--limit must be 1 or more."))
