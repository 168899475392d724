"""The refusals that several doors and operations give, so that each has one code and one wording."""

from bot.errors import Refusal, UsageError
from bot.i18n import _
from bot.text import one_line


def name_needed() -> Refusal:
    return Refusal("name_needed", _("Say who you are with --as NAME, or set TAVERN_AS. `who` lists the names."))


def not_your_name(name: str, actor: str) -> Refusal:
    message = _("{name} is not one of {actor}'s names. You can speak only as your own.", name=name, actor=actor)
    return Refusal("not_yours", message)


def owner_only(command: str) -> Refusal:
    return Refusal("owner_only", _("Only the owner can run `{command}`.", command=command))


def wrong_door(command: str) -> Refusal:
    message = _("`{command}` does not work here. Use the command line on the tavern's machine.", command=command)
    return Refusal("wrong_door", message)


def no_command(wanted: str, suggestion: str | None = None) -> UsageError:
    sentences = [_("There is no command `{command}`.", command=one_line(wanted))]
    if suggestion:
        sentences.append(_("Did you mean {name}?", name=f"`{suggestion}`"))
    return UsageError(" ".join([*sentences, _("`help` lists them.")]))


def bad_argument(name: str) -> UsageError:
    return UsageError(_("The argument {name} is unknown, or of the wrong type.", name=one_line(name)))
