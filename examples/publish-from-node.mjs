// Stores a tender and publishes it in one transaction. All it needs is a PostgreSQL driver.
//
//   DATABASE_URL=postgresql://localhost/shop node publish-from-node.mjs acme 'Street lighting'
import pg from 'pg';

const [tenant, title] = process.argv.slice(2);
const database = new pg.Client(process.env.DATABASE_URL);
await database.connect();

try {
  await database.query('CREATE TABLE IF NOT EXISTS tenders (id serial PRIMARY KEY, title text NOT NULL)');

  await database.query('BEGIN');
  const stored = await database.query('INSERT INTO tenders (title) VALUES ($1) RETURNING *', [title]);
  const published = await database.query('SELECT depesche.publish($1, $2, $3) AS id', [
    tenant,
    'tender.published',
    JSON.stringify(stored.rows[0]),
  ]);
  await database.query('COMMIT');

  console.log(published.rows[0].id);
} finally {
  await database.end(); // Without a COMMIT, this rolls back both.
}
