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
    if step.action == "subagent":
        task = {"description": "An errand", "subagent_type": "general-purpose", "run_in_background": False}
        return "Agent", task | {"prompt": step.text}
    return step.text, step.arguments


def anthropic(request, step):
    if step.action == "say":
        text = f"<summary>{step.text}</summary>" if request.kind == "summary" else step.text
        block, stop = {"type": "text", "text": text}, "end_turn"
        opening, delta = block | {"text": ""}, {"type": "text_delta", "text": text}
    else:
        name, arguments = anthropic_tool(step)
        block = {"type": "tool_use", "id": f"toolu_{request.number}", "name": name, "input": arguments}
        opening, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        stop = "tool_use"
    usage = {"input_tokens": step.tokens or 970_000, "output_tokens": 1}
    message = {"type": "message", "id": f"msg_{request.number}", "role": "assistant", "model": request.body["model"]}
    if not request.body.get("stream"):
        return message | {"content": [block], "stop_reason": stop, "usage": usage}
    return [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def codex_tool(step):
    if step.action == "tavern":
        return f"mcp__{SERVER}__{step.text}", step.arguments
    if step.action == "shell":
        return "exec_command", {"cmd": step.text, "login": False}  # A login shell would set the machine's PATH.
    return step.text, step.arguments


def openai_item(request, step):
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
    return item | {"call_id": f"call_{request.number}", "namespace": request.tools.get(item["name"])}


def openai(request, step):
    tokens, response = step.tokens or 900_000, {"id": f"resp_{request.number}"}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": openai_item(request, step)},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def gemini_part(request, step):
    if request.body.get("generationConfig", {}).get("responseMimeType") == "application/json":
        return {"text": json.dumps(GEMINI_VERDICT)}
    if step.action == "say":
        return {"text": f"<state_snapshot>{step.text}</state_snapshot>" if request.kind == "summary" else step.text}
    if step.action == "shell":
        return {"functionCall": {"name": "run_shell_command", "args": {"command": step.text}}}
    name = f"mcp_{SERVER}_{step.text}" if step.action == "tavern" else step.text
    return {"functionCall": {"name": name, "args": step.arguments}}


def gemini(request, step):
    tokens = step.tokens or 700_000
    content = {"role": "model", "parts": [gemini_part(request, step)]}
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
