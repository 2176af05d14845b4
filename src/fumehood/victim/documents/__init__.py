"""Reading a README, a skill or a file of rules as an agent does. Pure text processing."""
