view: accounts {
  sql_table_name: main.account_balances ;;

  dimension: account_id {
    primary_key: yes
  }

  dimension: product {}

  dimension_group: opened {
    type: time
    datatype: date
    timeframes: [date, month, year]
    sql: ${TABLE}.opened_on ;;
  }

  dimension: balance {
    type: number
    sql: ${TABLE}.balance ;;
  }

  measure: savings {
    type: sum
    sql: ${balance} ;;
    filters: [product: "savings"]
  }
}
