"""The shop's own tools and tables. Nothing here knows of supervision."""

import os

import psycopg

DATABASE_URL = os.environ["DATABASE_URL"]
MODEL = os.environ.get("MODEL", "gpt-5.2")
INSTRUCTIONS = "You are a shop's support agent. Look an order up before you refund it."


def query(statement: str, *values: object) -> list[tuple]:
    with psycopg.connect(DATABASE_URL) as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


def create_tables() -> None:
    query("CREATE TABLE IF NOT EXISTS refunds (id serial, order_id text, amount numeric)")
    query("CREATE TABLE IF NOT EXISTS chats (id text PRIMARY KEY, history jsonb, paused text)")


def lookup_order(order_id: str) -> str:
    """Look an order up."""
    ((refunded,),) = query("SELECT coalesce(sum(amount), 0) FROM refunds WHERE order_id = %s", order_id)
    return f"Order {order_id} was delivered. Refunded so far: {refunded}."


def issue_refund(order_id: str, amount: float) -> str:
    """Pay a refund."""
    ((id,),) = query("INSERT INTO refunds (order_id, amount) VALUES (%s, %s) RETURNING id", order_id, amount)
    return f"Refund {id} is paid."
