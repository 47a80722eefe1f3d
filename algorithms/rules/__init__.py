"""A finished rule, and the steps that every classifier goes through to become one."""
