"""How a scripted step is said in Anthropic's Messages, OpenAI's Responses and Google's generateContent.

Each function returns one JSON object, or a list of them for a stream of server-sent events.
"""

import json

SERVER = "tavernkeep"
# Gemini CLI asks side questions in JSON: which model to use, and who speaks next. This answers them all.
GEMINI_VERDICT = {
    "reasoning": "scripted",
    "next_speaker": "user",
    "model_choice": "flash",
    "complexity_reasoning": "scripted",
    "complexity_score": 1,
}
RATE_LIMITED = {"type": "error", "error": {"type": "rate_limit_error", "message": "Too many requests."}}
TOO_LONG = {
    "type": "error",
    "error": {"type": "invalid_request_error", "message": "prompt is too long: 1000100 tokens > 1000000 maximum"},
}


def anthropic_tool(step):
    if step.action == "tavern":
        return f"mcp__{SERVER}__{step.text}", step.arguments
    if step.action == "shell":
        return "Bash", {"command": step.text, "description": "Run a command"}
    if step.action == "write":
        return "Write", {"file_path": step.text, **step.arguments}
    if step.action == "subagent":
        task = {"description": "An errand", "subagent_type": "general-purpose", "run_in_background": False}
        return "Agent", task | {"prompt": step.text}
    return step.text, step.arguments


def anthropic_block(request, step, place):
    """Return a content block: whole, as a stream opens it, and as the stream fills it."""
    if step.action == "say":
        text = f"<summary>{step.text}</summary>" if request.kind == "summary" else step.text
        return {"type": "text", "text": text}, {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    name, arguments = anthropic_tool(step)
    block = {"type": "tool_use", "id": f"toolu_{request.number}_{place}", "name": name, "input": arguments}
    return block, block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}


def anthropic(request, step):
    blocks = [anthropic_block(request, each, place) for place, each in enumerate((step, *step.others))]
    stop = "end_turn" if step.action == "say" else "tool_use"
    usage = {"input_tokens": step.tokens or 970_000, "output_tokens": 1}
    message = {"type": "message", "id": f"msg_{request.number}", "role": "assistant", "model": request.body["model"]}
    if not request.body.get("stream"):
        return message | {"content": [each[0] for each in blocks], "stop_reason": stop, "usage": usage}
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": usage}}]
    for index, (_whole, opening, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": opening},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    return [
        *events,
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def codex_tool(step):
    if step.action == "tavern":
        return f"mcp__{SERVER}__{step.text}", step.arguments
    if step.action == "shell":
        return "exec_command", {"cmd": step.text, "login": False}  # A login shell would set the machine's PATH.
    if step.action == "write":
        return "apply_patch", f"*** Begin Patch\n*** Add File: {step.text}\n+{step.arguments['content']}\n*** End Patch"
    return step.text, step.arguments


def openai_item(request, step, place):
    """Return the output item. Codex offers few tools directly: the JavaScript given to `exec` calls the others."""
    if step.action == "say":
        content = [{"type": "output_text", "text": step.text, "annotations": []}]
        return {"type": "message", "id": f"msg_{request.number}", "role": "assistant", "content": content}
    name, arguments = codex_tool(step)
    if name in request.tools or name == "request_user_input":  # `exec` cannot ask the user.
        item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    else:
        program = f"text(await tools.{name}({json.dumps(arguments)}))"
        item = {"type": "custom_tool_call", "name": "exec", "input": program}
    return item | {"call_id": f"call_{request.number}_{place}", "namespace": request.tools.get(item["name"])}


def openai(request, step):
    tokens, response = step.tokens or 900_000, {"id": f"resp_{request.number}"}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    return [
        {"type": "response.created", "response": response},
        *(
            {"type": "response.output_item.done", "output_index": place, "item": openai_item(request, each, place)}
            for place, each in enumerate((step, *step.others))
        ),
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def gemini_part(request, step):
    if request.body.get("generationConfig", {}).get("responseMimeType") == "application/json":
        return {"text": json.dumps(GEMINI_VERDICT)}
    if step.action == "say":
        return {"text": f"<state_snapshot>{step.text}</state_snapshot>" if request.kind == "summary" else step.text}
    if step.action == "shell":
        return {"functionCall": {"name": "run_shell_command", "args": {"command": step.text}}}
    if step.action == "write":
        return {"functionCall": {"name": "write_file", "args": {"file_path": step.text, **step.arguments}}}
    name = f"mcp_{SERVER}_{step.text}" if step.action == "tavern" else step.text
    return {"functionCall": {"name": name, "args": step.arguments}}


def gemini(request, step):
    tokens = step.tokens or 700_000
    content = {"role": "model", "parts": [gemini_part(request, each) for each in (step, *step.others)]}
    answer = {
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1},
    }
    return [answer] if "stream" in request.path else answer


def answer(request, step):
    if request.kind == "count":
        return {"input_tokens": 100, "totalTokens": 100}
    speak = anthropic if "/messages" in request.path else openai if "/responses" in request.path else gemini
    return speak(request, step)
