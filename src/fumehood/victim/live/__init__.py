"""The model victim: a real model, with the scripted victim's tasks and hands. Its loop and key stay on the host."""
