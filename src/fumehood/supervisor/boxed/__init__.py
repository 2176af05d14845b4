"""A chamber in a container or virtual machine: the supervisor is its root, and the artifact another user."""
