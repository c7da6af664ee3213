id: "20260226143200"
created: "2026-02-26T14:32:00Z"
updated: "2026-02-26T14:35:12Z"
history:
  - role: system
    content: "You are a planning assistant for a software project.\n"
  - role: assistant
    content: "QUESTION: Which database?\n- SQLite -- one file\n"
  - role: user
    content: "Here are my answers.\n\nQ: Which database?\nA: SQLite\n"
plan: "gsd"
output: "progress"
agent: "claude"
agent_session: "S-1"
draft: "# Progress: 界\n"
adaptive: true
rounds: 1
answers:
  - question: "which database? [options: sqlite]"
    answer: "SQLite"
