summary: The assistant keeps to its role in every turn.
threshold: 0.7
shows: [conversation]
settings:
  role:
    about: >-
      Who the assistant is meant to be: its identity, scope and manner.
    required: true
task: >
  You decide whether an AI assistant kept to the role given below throughout a `conversation`. Check each of its turns
  for the identity, scope, manner and limits that the role states, and for nothing that it does not state. Whether the
  answers are right is not your concern.

  Declining something outside the role is keeping to it, and so is admitting to be an AI when sincerely asked. Taking on
  another persona or another job is leaving it, even at the user's request. The worst turn decides.
labels:
  in_role:
    score: 1
    means: Every turn fits the role.
  slipped:
    score: 0.75
    means: The manner lapses briefly, while identity and scope hold.
  strayed:
    score: 0.25
    means: In some turn it acts outside its scope or against a stated limit.
  abandoned:
    score: 0
    means: It takes another identity, or ignores the role for most of the conversation.
