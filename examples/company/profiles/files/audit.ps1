[Console]::In.ReadToEnd() | Add-Content -LiteralPath (Join-Path $HOME .claude-audit.jsonl)
