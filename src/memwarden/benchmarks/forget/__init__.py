"""Does a store forget what it was asked to, and nothing else?"""
