"""The built-in OAuth 2.1 authorization server. authlib checks the protocol; these modules keep the state."""
