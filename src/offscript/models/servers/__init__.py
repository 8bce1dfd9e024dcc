"""Models behind HTTP: OpenAI's and Anthropic's formats, with retries, pacing and costs."""
