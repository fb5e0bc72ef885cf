function leftOut() {
  throw new Error("This part of task-master is not installed for the tests.");
}

export { leftOut as createClaudeCode, leftOut as createCodexCli, leftOut as createGeminiProvider, leftOut as FastMCP };
