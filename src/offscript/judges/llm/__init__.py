"""Any language model as a judge, with the prompts that it is given."""
