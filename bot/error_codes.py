"""The code of each refusal. Programs branch on them, so none is ever renamed. docs/errors.md explains them."""

from typing import Literal

# fmt: off
Code = Literal[
    "usage", "empty", "too_long", "too_many", "house_style", "unreadable", "confirm_needed", "edited_command",
    "secret",
    "bad_amount", "bad_avatar", "bad_id", "bad_key", "bad_mind", "bad_name", "bad_path", "bad_plan", "bad_request_id",
    "bad_time",
    "not_found", "unknown_attachment", "unknown_candidate", "unknown_dialogue", "unknown_ding", "unknown_message",
    "unknown_name", "unknown_revision", "unknown_room", "unknown_todo", "unknown_trigger", "unknown_wake", "no_dream",
    "no_tavern", "not_stored", "nothing_due",
    "name_needed", "persona_needed", "not_yours", "guest", "owner_only", "wrong_door", "not_courier", "not_free",
    "exists", "name_taken", "key_taken", "request_reused", "already_adopted", "already_answered", "already_ended",
    "already_linked", "already_relayed", "already_taken", "closed",
    "owner", "same_actor", "same_persona", "other_actor", "ding_to_self", "reply_expected", "out_of_turn",
    "insufficient_tokens",
    "busy", "dreaming", "changed", "timeout", "paused", "rate_limited", "checkin_needed",
    "invalid_memory", "memory_gone", "memory_writes", "tied",
    "no_mind", "mind_budget", "mind_failed", "mind_resting",
    "nothing_to_import", "own_export", "bad_backup", "not_empty", "not_broken",
    "bad_setting", "bad_settings_file", "bad_event", "sandbox", "not_woken", "port", "already_running",
    "bad_token", "bad_channel", "wrong_channel", "no_intent", "no_history", "no_back_room",
    "storage", "file", "disk_full", "store_full", "newer_database", "unfinished",
    "internal",
]
# fmt: on
