"""The fields that Input Format documents, in the code and in JSON prompts."""
