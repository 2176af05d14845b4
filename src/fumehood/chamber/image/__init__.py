"""The image of a chamber that is a container or a virtual machine."""
