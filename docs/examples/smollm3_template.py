"""Print SmolLM3's chat template, changed to keep the model's earlier tool calls in the history."""

import sys
from pathlib import Path

OLD = r"""{{- content.lstrip("\n") + "<|im_end|>\n" -}}"""
NEW = (
    r"""{{- content.lstrip("\n") -}}{%- for c in message.tool_calls or [] -%}"""
    r"""{{- '<tool_call>\n{"name": "' + c.function.name + '", "arguments": ' + """
    r"""c.function.arguments | tojson + '}\n</tool_call>' -}}"""
    r"""{%- endfor -%}{{- "<|im_end|>\n" -}}"""
)

template = Path(sys.argv[1]).read_text(encoding="utf-8")
if OLD not in template:
    sys.exit(f"{sys.argv[1]} lacks the line to change. Give SmolLM3's chat_template.jinja.")
print(template.replace(OLD, NEW), end="")
