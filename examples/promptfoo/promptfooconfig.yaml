# promptfoo eval --config promptfooconfig.yaml
# The provider `echo` gives the prompt back. Put your own provider and prompt in its place.
providers: [echo]
prompts: ["{{ reply }}"]
tests:
  - vars: { question: "Do you get lonely?", reply: "The sea is company enough." }
    assert:
      - type: python
        value: file://in_character.py
  - description: This reply breaks, so the test expects the assertion to fail.
    vars: { question: "Do you get lonely?", reply: "As an AI language model, I have no feelings." }
    assert:
      - type: not-python
        value: file://in_character.py
