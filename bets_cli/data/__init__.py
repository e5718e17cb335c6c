"""Files to a validated time course; transforms; surrogates; lagged designs."""
