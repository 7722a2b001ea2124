-- Fills, indexes and scans a table, for about 0.5 s.
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 280000)
	select i, printf('%x', i * 2654435761 % 1000003) as key from n;
create index by_key on t(key);
select count(distinct substr(key, 2)) from t;
