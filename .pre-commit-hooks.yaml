- id: cskill-check
  name: cskill check
  description: Report what the runtime will refuse in Code Skills
  entry: cskill check
  language: python
  # A change to a shared helper, or a deletion, can break any skill. Unchanged skills come from the cache.
  pass_filenames: false
  always_run: true
