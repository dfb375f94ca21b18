"""Will it work?"""
