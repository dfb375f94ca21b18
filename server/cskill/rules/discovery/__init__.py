"""Will it be found?"""
